# frozen_string_literal: true

require "rack"

module Hookseal
  module Rack
    # Takes a delivery, as it arrived, out of a Rack environment.
    module Delivery
      # The raw body is no longer to be had.
      class Consumed < StandardError; end

      # The sender stopped before the end of the body.
      class CutShort < StandardError; end

      CONSUMED = "the request's body has already been read, and the signature covers its raw bytes: keep middleware " \
                 "that parses JSON or forms away from this route, or put Rack::RewindableInput::Middleware before it"

      class << self
        def from(env)
          method = env["rack.methodoverride.original_method"] || env["REQUEST_METHOD"]
          { body: body(env), headers: env, url: url(env), method:, remote_addr: printable(env["REMOTE_ADDR"].to_s) }
        end

        private

        def body(env)
          declared = env["CONTENT_LENGTH"].to_i
          Request.check_size(declared)
          input = env["rack.input"]
          body = input ? rewound(input) { read(input) } : ""
          return body if body.bytesize >= declared
          raise Consumed, CONSUMED if body.empty? # a parser leaves nothing

          raise CutShort, "the sender hung up before the end of the body"
        rescue EOFError, Errno::ECONNRESET => e # from a server that streams the body
          raise CutShort, "cannot read the request's body: #{e.message}"
        end

        # A parser may have come before, and the handler may want the form after.
        def rewound(input)
          return yield unless input.respond_to?(:rewind)

          input.rewind
          yield.tap { input.rewind }
        end

        def read(input)
          body = String.new
          while (chunk = input.read(64 << 10))
            Request.check_size((body << chunk.b).bytesize)
          end
          body
        end

        # The sender's own spelling, if the server has kept it.
        def url(env)
          request = ::Rack::Request.new(env)
          target = env["REQUEST_URI"]
          printable(request.base_url) + printable(target&.start_with?("/") ? target : request.fullpath)
        end

        def printable(text) = text.b.gsub(/[^!-~]/n) { |byte| format("%%%02X", byte.ord) }
      end
    end
    private_constant :Delivery
  end
end
