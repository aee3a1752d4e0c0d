# frozen_string_literal: true

require_relative "delivery"
require_relative "response"

module Hookseal
  module Rack
    # What an HTTP receiver answers. Without a handler it enqueues.
    class App
      ROUTE = %i[endpoint provider secrets options namespace tolerance ttl lease].freeze

      def initialize(client, route, handler)
        unknown = route.keys - ROUTE
        raise ArgumentError, "unknown keyword: #{unknown.first.inspect}" if unknown.any?

        @client = client
        @route = route
        @handler = handler
      end

      def call(env) = Response.from_reply(reply_to(env), head: env["REQUEST_METHOD"] == "HEAD")

      # Leaves out the secrets. Rails prints this among its routes.
      def inspect = "#<#{self.class} #{@route.slice(:endpoint, :provider, :namespace).values.join(" ")}>"

      private

      def reply_to(env)
        delivery = Delivery.from(env).merge(@route)
        return enqueue(delivery) unless @handler

        verification, claims = @client.claim_all(**delivery)
        verification.handshake || answer(claims, env)
      rescue VerificationError => e
        e.response.handshake || refuse(401, e)
      rescue Delivery::Consumed, Delivery::CutShort => e
        refuse(e.is_a?(Delivery::CutShort) ? 400 : 500, e)
      rescue Error => e
        refuse(e.reason == "BODY_TOO_LARGE" ? 413 : 503, e)
      end

      def enqueue(delivery)
        response = @client.enqueue(**delivery.except(:lease))
        response.verification.handshake || reply(response.http_status)
      end

      # Gives a success only if every event has been handled.
      def answer(claims, env)
        failures = claims.run(->(event) { Response.to_reply(handle(event, env)) })
        failures.each { |failure| Log.failure(*failure) }
        busy(claims.in_progress) || failed(failures.dig(0, 1)) || claims.outcomes.find(&:reply)&.reply || reply(200)
      end

      # A lambda or a method, unlike a block, refuses an argument that it does not want.
      def handle(event, env) = @handler.arity == 1 ? @handler.call(event) : @handler.call(event, env)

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
