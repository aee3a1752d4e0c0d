# frozen_string_literal: true

require_relative "request"
require_relative "stream"
require_relative "trace"

module Hookseal
  # The channel to one address. It makes single attempts.
  class Connection
    AS_IS = :itself.to_proc
    OPTIONS = {
      "grpc.lb_policy_name" => "round_robin",
      "grpc.dns_min_time_between_resolutions_ms" => 500,
      "grpc.initial_reconnect_backoff_ms" => 100,
      "grpc.max_reconnect_backoff_ms" => 800, # with its jitter, under a second
      "grpc.keepalive_time_ms" => 20_000,
      "grpc.keepalive_timeout_ms" => 5_000,
      "grpc.http2.ping_timeout_ms" => 5_000,
      "grpc.http2.max_pings_without_data" => 0,
      "grpc.max_receive_message_length" => 2 * Request::MAX_BODY,
      "grpc.use_local_subchannel_pool" => 1,
      "grpc.enable_retries" => 0
    }.freeze
    FORKED = "this process was forked after its parent had used gRPC, which gRPC does not survive: " \
             "make no call before the fork, such as while Puma or Unicorn preloads the application"

    attr_reader :settings

    def initialize(address, settings)
      @settings = settings
      @idle = []
      @lock = Mutex.new
      options = OPTIONS.merge("grpc.enable_http_proxy" => address.loopback? ? 0 : 1)
      @channel = GRPC::Core::Channel.new("dns:///#{address}", options, settings.credentials)
      @stub = GRPC::ClientStub.new(address.to_s, nil, channel_override: @channel)
    rescue RuntimeError => e
      raise e.message.include?("fork") ? Misconfigured.new(FORKED) : e
    end

    # Sends an EncodedCall, and returns the response.
    def attempt(call, timeout)
      return streamed(call, timeout) if call.batched?

      @stub.request_response(*stub_arguments(call), deadline: Time.now + timeout, metadata:)
    rescue GRPC::BadStatus => e
      raise Status.from(e)
    end

    def each_response(call, &block)
      @stub.server_streamer(*stub_arguments(call), metadata:, &block)
    rescue GRPC::BadStatus => e
      raise Status.from(e)
    end

    def close
      close_idle
      @channel.close
    end

    private

    def metadata = @settings.metadata.merge(Trace.context)

    def stub_arguments(call) = [call.rpc.path, call.bytes, AS_IS, call.rpc.response.method(:decode)]

    def streamed(call, timeout)
      outcome = exchange(call.bytes, timeout)
      failure = outcome.failure
      raise Status.error(failure.code, failure.message, failure.reason) if failure

      outcome[call.rpc.batch_field]
    end

    def exchange(message, timeout)
      stream = take_idle(timeout) || open_stream(timeout)
      outcome = stream.exchange(message)
      @lock.synchronize { @idle << stream }
      outcome
    rescue Unavailable
      close_idle # they are likely to have ended too
      raise
    end

    def take_idle(timeout)
      @lock.synchronize do
        index = @idle.rindex { |stream| stream.timeout == timeout && !stream.stale? }
        @idle.delete_at(index) if index
      end
    end

    def open_stream(timeout)
      close_idle(&:stale?)
      Stream.new(@channel, @settings.metadata, timeout)
    end

    # Closes the idle streams that the block selects, or all of them.
    def close_idle
      @lock.synchronize do
        unwanted, @idle = @idle.partition { |stream| !block_given? || yield(stream) }
        unwanted.each(&:close)
      end
    end
  end
  private_constant :Connection
end
