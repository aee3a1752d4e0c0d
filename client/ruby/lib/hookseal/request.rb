# frozen_string_literal: true

require "json"

require_relative "errors"
require_relative "headers"

module Hookseal
  # Turns Ruby's values into fields that are safe to send.
  module Request
    MAX_BODY = 32 << 20
    # The fields that protobuf takes as they are: enums, flags and counts.
    UNCONVERTED = %i[order state all day discard dry_run force forward include_requests not_started
                     omit_payload permanent if_version limit max_events page_size replay].to_h { [_1, true] }.freeze

    class << self
      # Returns the fields as protobuf takes them, without those that are nil. A message inside
      # another stays a hash, because making a Ruby object for each message is slow.
      def values(fields)
        values = {}
        fields.each { |name, value| values[name] = UNCONVERTED[name] ? value : convert(name, value) unless value.nil? }
        values
      end

      def check_size(size)
        raise Misconfigured.new("the body is over the limit of #{MAX_BODY} bytes", "BODY_TOO_LARGE") if size > MAX_BODY
      end

      # Takes a String as it is, and encodes any other value as JSON.
      def string_or_json(name, value)
        value.is_a?(String) ? value : value.to_json
      rescue JSON::JSONError, EncodingError => e
        raise Misconfigured, "cannot encode the #{name} as JSON: #{e.message}"
      end

      def seconds(name, value)
        seconds = Float(value, exception: false)
        return seconds if seconds&.finite?

        raise Misconfigured, "#{name} is #{value.inspect}: give a number of seconds"
      end

      private

      def convert(name, value)
        case name
        when :webhook, :filter then values(value)
        when :body, :result then bytes(name, value)
        when :headers then Headers.sendable(value)
        when :secrets, :event_ids, :types then Array(value).map { |one| text(name, one) }
        when :options then text_map(name, value)
        when :keep_old, :lease, :retry_after, :tolerance, :ttl, :wait then duration(seconds(name, value))
        when :received_at, :signed_at, :since, :until then timestamp(name, value)
        when :definition then text(name, string_or_json(name, value))
        else text(name, value)
        end
      end

      def bytes(name, value)
        unless value.is_a?(String)
          raise Misconfigured, "the #{name} is a #{value.class}: give the raw bytes as a String, before any parser"
        end

        check_size(value.bytesize)
        value.b
      end

      def text(name, value)
        case value
        when String then Text.utf8(value) or raise Misconfigured, "#{name} is not UTF-8"
        when Symbol, Integer, true, false then value.to_s
        else raise Misconfigured, "#{name} has a #{value.class} where a String belongs"
        end
      end

      def text_map(name, map) = map.to_h { |key, one| [text(name, key), text(name, one)] }

      def duration(seconds) = { seconds: seconds.truncate, nanos: (seconds.remainder(1) * 1e9).truncate }

      def timestamp(name, time)
        raise Misconfigured, "#{name} is a #{time.class}: give a Time" unless time.respond_to?(:nsec)

        { seconds: time.to_i, nanos: time.nsec }
      end
    end
  end
  private_constant :Request
end
