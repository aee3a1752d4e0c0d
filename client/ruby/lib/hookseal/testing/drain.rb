# frozen_string_literal: true

module Hookseal
  module Testing
    # An event went to the dead letters. The cause is the handler's error.
    class DeadEvent < StandardError; end

    # Runs a worker until its inbox is empty. It handles one event at a time
    # in the caller's thread, where a test's transaction and doubles are.
    class Drain
      # A failure is retried at once.
      class LeaseWithoutBackoff < Lease
        private

        def release(error) = super(error.is_a?(Permanent) ? error : RetryAfter.new(0.001, error.message))
      end

      def initialize(calls, namespace, handler)
        @caller = calls
        @namespace = namespace.to_s
        @handler = ->(event) { Downstream.check!(handler.call(event)) }
        @completed = []
        @failures = {}
      end

      def run(max_idle: 60)
        handle_all(max_idle)
        return @completed if @failures.empty?

        dead = @failures.values.map { |event, error| "#{event} is dead: #{error.class}: #{error.message}" }
        raise DeadEvent, dead.join("\n"), cause: @failures.values.first.last
      end

      private

      def handle_all(max_idle)
        idle_since = Clock.now
        while work?
          if Clock.now - idle_since > max_idle
            raise "the inbox #{@namespace.inspect} is not empty: another worker holds an event, or one is not due yet"
          end

          deliveries = @caller.call(:pull, { namespace: @namespace, wait: 0.05 }).deliveries
          deliveries.each { |delivery| handle(delivery) }
          idle_since = Clock.now if deliveries.any?
        end
      end

      def handle(delivery)
        event = Event.from_inbox(delivery.event)
        key = [event.namespace, event.id, event.replay]
        group = Lease::Group.new(@caller, Reporter.new(@caller), Limits.new, Clock.now)
        lease = LeaseWithoutBackoff.new(event, delivery.claim_token, group)
        Extender.during([lease]) { lease.run(@handler) }
        @failures.delete(key)
        @completed << event
      rescue StandardError => e
        @failures[key] = [event, e]
      end

      # Whether a worker on the namespace has an event to come, now or after a wait.
      def work?
        prefix = @namespace.delete_suffix("*")
        @caller.call(:status, { prefix: }).namespaces.any? do |inbox|
          (inbox.namespace == @namespace || (prefix != @namespace && !inbox.pushed)) && active?(inbox)
        end
      end

      def active?(inbox)
        unblocked = inbox.blocked_key_count.zero? ? inbox.waiting : 0
        (inbox.queued + inbox.processing + unblocked).positive? && !inbox.pause
      end
    end
    private_constant :Drain
  end
end
