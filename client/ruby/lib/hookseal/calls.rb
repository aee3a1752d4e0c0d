# frozen_string_literal: true

require "securerandom"

require_relative "caller"

module Hookseal
  # One method for each RPC of the webhook, inbox and admin services. Each returns its generated response.
  # Keywords are the request's fields, as the .proto files describe them.
  # Durations are seconds, and times are Time.
  module Calls
    # Checks a delivery, and raises VerificationError unless it is valid. Stores nothing.
    def verify(**webhook) = valid(@caller.call(:verify, webhook))

    # Makes the headers that a sender attaches. A retry must repeat the event_id.
    def sign(body:, **fields) = @caller.call(:sign, { body:, **fields })

    # Gives an event ID to one caller at a time. Without a lease the claim is final.
    def claim_event(namespace, event_id, ttl: nil, lease: nil, claim_token: nil)
      @caller.call(:claim_event, { namespace:, event_id:, ttl:, lease:, claim_token: token_or_random(claim_token) })
    end

    # Verifies a delivery, then claims each of its events under a lease.
    def receive(namespace: nil, ttl: nil, lease: nil, claim_token: nil, **webhook)
      deliver(:receive, { webhook:, namespace:, ttl:, lease:, claim_token: token_or_random(claim_token) })
    end

    # Keeps a lease alive, or raises LeaseLost.
    def extend_claim(namespace, event_id, claim_token, lease: nil)
      @caller.call(:extend_claim, { namespace:, event_id:, claim_token:, lease: })
    end

    # Records that an event was handled. Later copies are duplicates, and get the result.
    def complete_event(namespace, event_id, claim_token, result: nil)
      @caller.call(:complete_event, { namespace:, event_id:, claim_token:, result: })
    end

    # Gives up a claim, so that the event can be tried again.
    def release_event(namespace, event_id, claim_token, **why)
      @caller.call(:release_event, { namespace:, event_id:, claim_token:, **why })
    end

    # Tells what is known of an event, or raises UnknownEvent.
    def get_event(namespace, event_id, replay: nil) = @caller.call(:get_event, { namespace:, event_id:, replay: })

    # Describes every provider that the server can verify.
    def list_providers = @caller.call(:list_providers, {})

    # Verifies a delivery, then stores its events in the inbox.
    def enqueue(namespace: nil, ttl: nil, request_token: nil, **webhook)
      deliver(:enqueue, { webhook:, namespace:, ttl:, request_token: token_or_random(request_token) })
    end

    # Stores an event of your own for the subscriptions of an endpoint that has no provider. A body that is not a
    # String is sent as JSON. Without an event_id the client makes one up, so that a retry cannot publish twice.
    def publish(endpoint, event_type, body, event_id: nil, content_type: nil, subscription: nil)
      @caller.call(:publish, { endpoint:, event_type:, body: Request.string_or_json(:body, body),
                               event_id: token_or_random(event_id), content_type:, subscription: })
    end

    # Claims inbox events that are due, waiting up to `wait` for the first.
    def pull(namespace, max_events: nil, lease: nil, wait: nil)
      @caller.call(:pull, { namespace:, max_events:, lease:, wait: }, wait: [Request.seconds(:wait, wait || 0), 0].max)
    end

    # Returns a page of an inbox, claiming nothing.
    def list_events(namespace, **page) = @caller.call(:list_events, { namespace:, **page })

    # Queues dead events again, each with a full set of attempts.
    def redrive_events(namespace, event_ids = nil, **selection)
      change(:redrive_events, { namespace:, event_ids:, **selection })
    end

    # Deletes inbox events unhandled, and forgets their IDs.
    def discard_events(namespace, event_ids = nil, **selection)
      change(:discard_events, { namespace:, event_ids:, **selection })
    end

    # Tells how full each inbox is, and which of its events has been running longest.
    def status(prefix = nil, **page) = @caller.call(:status, { prefix:, **page })

    # Counts accepted, duplicate and rejected deliveries over the last hour or day.
    def get_traffic(endpoint = nil, day: false, limit: nil) = @caller.call(:get_traffic, { endpoint:, day:, limit: })

    # Has the server encrypt every stored endpoint with the first key in its key file.
    def rewrap_endpoints = @caller.call(:rewrap_endpoints, {})

    # Writes a backup of every claim and inbox event to a binary IO, and returns how many it holds.
    def backup(io)
      events = 0
      @caller.each_response(:backup) do |part|
        io.write(part.data)
        events = part.events
      end
      events
    end

    # Forgets a completed or released event, so that it can be delivered again.
    def forget_event(namespace, event_id) = @caller.call_without_retry(:forget_event, { namespace:, event_id: })

    # Takes an event back from a handler that hangs, or raises LeaseLost if none holds it.
    def reclaim_event(namespace, event_id, replay: nil)
      @caller.call_without_retry(:reclaim_event, { namespace:, event_id:, replay: })
    end

    # Lists the unverified secrets that set-up requests, such as Notion's, have offered.
    def list_setup_tokens(endpoint) = @caller.call(:list_setup_tokens, { endpoint: })

    private

    def token_or_random(given) = given.nil? || given == "" ? SecureRandom.hex : given

    def deliver(name, fields) = @caller.call(name, fields).tap { |response| valid(response.verification) }

    def valid(verdict) = verdict.valid ? verdict : raise(VerificationError, verdict)

    def change(name, fields)
      fields[:all] && !fields[:dry_run] ? @caller.call_without_retry(name, fields) : @caller.call(name, fields)
    end
  end
end
