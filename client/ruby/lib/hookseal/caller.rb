# frozen_string_literal: true

require_relative "connection"
require_relative "encoded_call"

module Hookseal
  # Deadlines, retries, and failover between replicas.
  class Caller
    # The pause between attempts doubles, up to the maximum.
    FIRST_PAUSE = 0.004
    MAX_PAUSE = 0.25

    attr_reader :timeout

    def initialize(settings, timeout)
      @settings = settings
      @timeout = Request.seconds(:timeout, timeout)
      raise Misconfigured, "the timeout is #{timeout}: give a positive one" unless @timeout.positive?

      @replicas = settings.addresses.size
      @current = rand(@replicas)
      @lock = Mutex.new
    end

    # Makes a call that is safe to repeat, retrying transient failures until its deadline.
    def call(name, fields, timeout: @timeout, wait: 0)
      encoded = EncodedCall.new(name, fields)
      deadline = Clock.now + timeout + wait
      # Half of the time is kept for another replica, in case this one does not answer.
      on_replica { |connection| connection.attempt(encoded, wait + (@replicas > 1 ? timeout / 2.0 : timeout)) }
    rescue Unavailable => e
      retrying(e, deadline) { |left| on_replica { |connection| connection.attempt(encoded, left) } }
    end

    # Yields each reply of a paged RPC that is safe to repeat.
    def each_page(name, fields)
      until fields.nil?
        yield page = call(name, fields)
        fields = page.next_page_token.empty? ? nil : { **fields, page_token: page.next_page_token }
      end
    end

    # Yields the items in one field of each page, or returns an Enumerator that fetches pages as it needs them.
    def each_item(name, fields, list, &block)
      return enum_for(:each_item, name, fields, list) unless block

      each_page(name, fields) { |page| page[list.to_s].each(&block) }
    end

    # Sends a call once, with no retry.
    def attempt(name, fields, timeout: @timeout)
      on_replica { |connection| connection.attempt(EncodedCall.new(name, fields), timeout) }
    end

    # Waits until a replica answers, and then sends a call that is not safe to repeat.
    def call_without_retry(name, fields)
      call(:health, {})
      attempt(name, fields)
    end

    # Waits until a replica answers, and then makes a streaming call with no deadline.
    def each_response(name, &block)
      call(:health, {})
      on_replica { |connection| connection.each_response(EncodedCall.new(name, {}), &block) }
    end

    def close
      @lock.synchronize { connections.each_value(&:close).clear }
    end

    def inspect = @settings.inspect

    private

    def retrying(error, deadline)
      pause = FIRST_PAUSE
      while Status.transient?(error) && (left = pause_until_retry(pause, deadline)).positive?
        begin
          return yield left
        rescue Unavailable => e
          error = e unless e.message == Status::TIMED_OUT # an earlier failure says more
          pause = [2 * pause, MAX_PAUSE].min
        end
      end
      raise error
    end

    # Sleeps, and returns the seconds that are left.
    def pause_until_retry(pause, deadline)
      sleep((deadline - Clock.now).clamp(0, pause * rand(0.5..1.0)))
      deadline - Clock.now
    end

    def on_replica
      replica = @current
      yield @lock.synchronize { connection_to(replica) }
    rescue Unavailable => e
      @current = (replica + 1) % @replicas if @current == replica && Status.transient?(e)
      raise
    end

    def connection_to(replica)
      settings = @settings.in_effect
      connection = connections[replica]
      return connection if connection&.settings.equal?(settings)

      connections.delete(replica)&.close # the settings change when a test server starts or stops
      connections[replica] = Connection.new(settings.address(replica), settings)
    end

    # A forked child must neither use its parent's connections nor let them be collected.
    def connections = (@by_process ||= {})[Process.pid] ||= {}
  end
  private_constant :Caller
end
