# frozen_string_literal: true

require_relative "clock"
require_relative "rpc"
require_relative "status"

module Hookseal
  # A Batch stream that carries one call at a time, in its caller's thread. That costs less than
  # a unary call, and less than the stub's stream, which hands each message to another thread.
  #
  # The stream's own deadline serves as the deadline of each call, so no timer is needed.
  # A stream therefore lasts only seconds, and load soon reaches new replicas.
  class Stream
    include GRPC::Core::CallOps

    # An exception from Timeout or Thread#raise in the middle of an operation can crash gRPC.
    UNINTERRUPTED = { Object => :never }.freeze

    attr_reader :timeout

    def initialize(channel, metadata, timeout)
      @timeout = timeout
      @usable_until = Clock.now + (0.2 * timeout)
      @call = channel.create_call(nil, nil, RPCS[:batch].path, nil, Time.now + timeout)
      @opening = { SEND_INITIAL_METADATA => metadata, RECV_INITIAL_METADATA => nil }
    end

    # Whether too little is left of the stream's deadline to serve as a call's timeout.
    def stale? = Clock.now > @usable_until

    # Sends an encoded BatchRequest of one call. Returns its outcome, or raises why the stream has ended.
    def exchange(message)
      operations = { SEND_MESSAGE => message, RECV_MESSAGE => nil }
      operations.merge!(@opening) if @opening
      @opening = nil
      Thread.handle_interrupt(UNINTERRUPTED) { V1::BatchResponse.decode(reply(operations) || raise_status).outcomes[0] }
    end

    def close
      @call.cancel
      @call.close
    end

    def inspect = "#<#{self.class}>"

    private

    def reply(operations)
      @call.run_batch(operations).message
    rescue GRPC::Core::CallError
      nil
    end

    def raise_status
      raise Status.from(@call.run_batch(RECV_STATUS_ON_CLIENT => nil).status)
    ensure
      @call.close
    end
  end
  private_constant :Stream
end
