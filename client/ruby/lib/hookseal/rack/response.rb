# frozen_string_literal: true

require "rack"

module Hookseal
  module Rack
    # Converts between Rack's responses and the replies that the server stores.
    module Response
      # These headers describe one message's transfer, and would be wrong on another.
      FRAMING = %w[connection content-length keep-alive transfer-encoding].freeze

      class << self
        # Rack 3 demands names in lower case, and Rack 2 accepts them.
        def from_reply(reply, head:)
          headers = reply.headers.to_h.transform_keys(&:downcase).select { |name, value| sendable?(name, value) }
          [reply.status, headers, head || reply.body.empty? ? [] : [reply.body]]
        end

        # A block returns its last value whether it means to or not, so only a whole response counts.
        def to_reply(returned)
          case returned.is_a?(::Rack::Response) ? returned.finish : returned
          in [100..599 => status, Hash => headers, body] if body.is_a?(String) || body.respond_to?(:each)
            V1::HttpReply.new(status:, headers: Headers.sendable(headers), body: whole(body))
          else returned
          end
        end

        private

        def sendable?(name, value)
          name.match?(/\A[\w!#$%&'*+.^`|~-]+\z/) && !FRAMING.include?(name) && !value.match?(/[\0-\x08\n-\x1f\x7f]/)
        end

        def whole(body)
          return body.b if body.is_a?(String)

          String.new.tap { |bytes| body.each { |part| bytes << part.b } }
        ensure
          body.close if body.respond_to?(:close)
        end
      end
    end
    private_constant :Response
  end
end
