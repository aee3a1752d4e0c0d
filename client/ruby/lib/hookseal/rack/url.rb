# frozen_string_literal: true

require "rack"

module Hookseal
  module Rack
    # Works out the URL that a sender called, byte for byte, since some providers sign it.
    module Url
      class << self
        # With a public URL, only the query comes from the request. It replaces the public URL's own.
        def from(env, public_url)
          request = ::Rack::Request.new(env)
          raw = env["REQUEST_URI"] # the sender's own spelling, if the server has kept it
          # Some servers read a raw "#" as part of the query, where Hookseal would ignore it as a fragment.
          target = Text.printable(raw&.start_with?("/") ? raw : request.fullpath).gsub("#", "%23")
          return Text.printable(request.base_url) + target unless public_url

          query = target[/\?.*/]
          query ? public_url[/[^?]*/] + query : public_url
        end

        # Returns a public URL without surrounding spaces or a fragment, or nil if none is given.
        def checked(public_url)
          url = public_url.to_s.strip[/[^#]*/]
          return if url.empty?
          return url if url.match?(%r{\Ahttps?://[^/?\s]+\S*\z}i)

          raise Misconfigured, "public_url is not a whole URL: write it as in https://shop.example/webhooks"
        end
      end
    end
    private_constant :Url
  end
end
