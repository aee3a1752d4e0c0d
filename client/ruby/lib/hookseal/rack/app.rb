# frozen_string_literal: true

require_relative "delivery"
require_relative "response"

module Hookseal
  module Rack
    # What an HTTP receiver answers. Without a handler it enqueues.
    class App
      ROUTE = %i[endpoint provider secrets options namespace tolerance ttl lease max_run_time public_url].freeze

      # The block that was given, which a unit test can call with an Event.
      attr_reader :handler

      def initialize(client, route, handler)
        unknown = route.keys - ROUTE
        raise ArgumentError, "unknown keyword: #{unknown.first.inspect}" if unknown.any?

        @client = client
        @route = route.except(:lease, :max_run_time, :public_url)
        @limits = Limits.new(**route.slice(:lease, :max_run_time))
        @public_url = Url.checked(route[:public_url])
        @handler = handler
      end

      def call(env) = Response.from_reply(reply_to(env), head: env["REQUEST_METHOD"] == "HEAD")

      # Leaves out the secrets. Rails prints this among its routes.
      def inspect = "#<#{self.class} #{@route.slice(:endpoint, :provider, :namespace).values.join(" ")}>"

      private

      def reply_to(env)
        delivery = Delivery.from(env, @public_url).merge(@route)
        @handler ? receive(delivery, env) : enqueue(delivery)
      rescue VerificationError => e
        e.response.handshake || refuse(401, e)
      rescue Delivery::Consumed, Delivery::CutShort => e
        refuse(e.is_a?(Delivery::CutShort) ? 400 : 500, e)
      rescue Error => e
        refuse(e.reason == "BODY_TOO_LARGE" ? 413 : 503, e)
      end

      def enqueue(delivery)
        response = @client.enqueue(**delivery)
        response.verification.handshake || Reply.ack(response)
      end

      def receive(delivery, env)
        response, claims = @client.claim_all(@limits, **delivery)
        response.verification.handshake || run_handlers(claims, env) || first_reply(claims) || Reply.ack(response)
      end

      # Returns the answer that makes the sender retry, or nil if every event has been handled.
      def run_handlers(claims, env)
        failures = claims.run(->(event) { Response.to_reply(Router.invoke(@handler, event, env)) })
        failures.each { |failure| Log.failure(*failure) }
        busy(claims.in_progress) || failed(failures.dig(0, 1))
      end

      # Returns the first reply that a handler gave, now or before.
      def first_reply(claims)
        claims.outcomes.each do |outcome|
          found = outcome.claim.result_omitted ? fetch_reply(outcome.claim) : outcome.reply
          return found if found
        end
        nil
      end

      def fetch_reply(duplicate)
        key = [duplicate.namespace, duplicate.event_id]
        claim = @client.claim_event(*key, lease: @limits.lease)
        forgotten_since = claim.status == :CLAIM_STATUS_CLAIMED
        @client.release_event(*key, claim.claim_token, not_started: true) if forgotten_since
        Reply.stored(claim.result)
      end

      def busy(error) = error && reply(503, "retry-after" => [error.retry_after.ceil, 1].max.to_s)

      def failed(error) = error.is_a?(Reply::Failure) ? error.reply : error && reply(500)

      # Tells the log what went wrong, and the sender only a status.
      def refuse(status, error)
        Log.problem(status >= 500 ? :error : :warn, "a delivery was answered #{status}", error)
        reply(status)
      end

      def reply(status, headers = {}) = V1::HttpReply.new(status:, headers:)
    end
    private_constant :App
  end
end
