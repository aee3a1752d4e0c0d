# frozen_string_literal: true

require_relative "request"
require_relative "rpc"
require_relative "trace"

module Hookseal
  # A call that is ready to send. It is encoded once, however many attempts it takes.
  class EncodedCall
    MAX_BATCHED = 64 << 10

    attr_reader :rpc, :bytes

    def initialize(name, fields)
      @rpc = RPCS.fetch(name)
      values = Request.values(fields)
      @batch_request = batch_request(values)
      @bytes = @batch_request || rpc.request.new(values).to_proto
    rescue TypeError, RangeError => e
      raise Misconfigured, "cannot make a #{rpc.request} of these arguments: #{e.message}"
    end

    # Whether the bytes are a message for the Batch stream. Otherwise they are the RPC's own request.
    def batched? = !@batch_request.nil?

    # Leaves out the bytes, which may hold secrets.
    def inspect = "#<#{self.class} #{rpc.path}>"

    private

    # Returns nil for a call that Batch cannot carry, or that is too large for it.
    def batch_request(values)
      body = values.fetch(:webhook, values)[:body]
      return if !rpc.batch_field || (body && body.bytesize > MAX_BATCHED)

      bytes = V1::BatchRequest.new(calls: [{ rpc.batch_field => values, **Trace.context }]).to_proto
      bytes if bytes.bytesize <= MAX_BATCHED
    end
  end
  private_constant :EncodedCall
end
