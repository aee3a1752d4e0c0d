# frozen_string_literal: true

require "proxy"
require "support"
require "timeout"

class OnceTest < TestCase
  test "leases are extended, also for events that are still waiting" do
    client.handle(lease: 3, **three_events) do |event|
      next unless event.id == "EV1"

      first = stored("EV3").due_at.to_time
      eventually { stored("EV3").due_at.to_time > first + 1.5 }
      refute_predicate event, :lease_lost?
    end
    assert_equal([:EVENT_STATE_COMPLETED] * 3, %w[EV1 EV2 EV3].map { |id| stored(id).state })
  end

  test "the handler is told when another has taken over" do
    assert_raises(Hookseal::LeaseLost) do
      client.handle(lease: 3, claim_token: "the-first-owner", endpoint: "billing", namespace:, **signed) do |event|
        client.release_event(namespace, event.id, "the-first-owner")
        client.claim_event(namespace, event.id, lease: 600)
        eventually { event.check_lease! }
      end
    end
    assert_equal :EVENT_STATE_PROCESSING, stored.state
  end

  def in_an_outage
    proxy = Proxy.new(Server.shared.address)
    flaky = Hookseal::Client.new(proxy.address, timeout: 2)
    flaky.once(namespace, "evt_1", lease: 2) do |event|
      proxy.cut(:closed)
      eventually { yield event }
    end
  ensure
    flaky.close
  end

  test "a handler that is told of a lost lease has failed, though it returns" do
    assert_raises(Hookseal::LeaseLost) { in_an_outage(&:lease_lost?) }
  end

  test "a handler that outlasts its lease without noticing succeeds" do
    refute_predicate in_an_outage(&:expired?), :duplicate?
    assert_includes log, "was handled, but could not be completed"
  end

  test "a handler that is cut off releases its event, and hands back the rest" do
    catch(:halt) { client.handle(**three_events) { throw :halt } }
    assert_includes stored("EV1").last_error, "use `next`"
    assert_raises(SystemExit) { client.handle(**three_events) { exit } }
    attempts = []
    client.handle(**three_events) { |event| attempts << event.attempt }
    assert_equal [3, 1, 1], attempts
  end

  test "an overdue handler stops holding its delivery" do
    error = assert_raises(Hookseal::LeaseLost) do
      client.handle(lease: 1, max_run_time: 0.5, **three_events) do |event|
        %w[EV1 EV3].each { |id| eventually { client.claim_event(namespace, id, lease: 60).claim_token != "" } }
        assert_predicate event, :lease_lost?
      end
    end
    assert_includes error.message, "max_run_time"
    assert_includes log, "has run for its max_run_time of 0.5 seconds"
  end

  test "a timeout is no success" do
    client.status # so that starting the server and connecting do not use up the time
    assert_raises(Timeout::Error) { Timeout.timeout(2) { client.once(namespace, "evt_1") { sleep } } }
    assert_equal :EVENT_STATE_RELEASED, stored.state
  end

  test "any error's text is released with" do
    assert_raises(NotImplementedError) do
      client.once(namespace, "evt_1") { raise NotImplementedError, "caf\xE9 #{"é" * 5000}".b }
    end
    assert_match(/\ANotImplementedError: caf. é/, stored.last_error)
  end

  test "handle returns the endpoint's ack" do
    ack = client.handle(endpoint: "particular", namespace:, **signed) { nil }.ack
    assert_equal [202, '{"ok":true}'], [ack.status, ack.body]
  end

  test "a result is kept for duplicates" do
    client.once(namespace, 7) { |event| event.result = "café" }
    assert_equal "café".b, client.once(namespace, 7) { flunk }.claim.result
  end

  test "a missing block claims nothing" do
    assert_raises(ArgumentError) { client.once(namespace, "evt_1") }
    assert_raises(Hookseal::UnknownEvent) { stored }
  end
end
