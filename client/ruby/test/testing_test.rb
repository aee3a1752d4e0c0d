# frozen_string_literal: true

require "support"

class TestingTest < TestCase
  def with_server
    yield server = Hookseal::Testing::Server.new
  ensure
    server&.stop
  end

  test "an earlier client follows each new server" do
    with_env("HOOKSEAL_ADDRESS" => Server.shared.address, "HOOKSEAL_REDIS" => "not for the test server") do
      earlier = Hookseal::Client.new(timeout: PATIENCE)
      duplicate = ->(one) { one.once(namespace, "a") { nil }.duplicate? }
      refute duplicate.call(earlier)
      2.times { with_server { assert_equal [false, true], [earlier, client].map(&duplicate) } }
      assert duplicate.call(earlier)
    end
  end

  test "a server that cannot start says why" do
    config = { endpoints: { a: { provider: "no-such-provider" } } }
    assert_match(/no-such-provider/, assert_raises(RuntimeError) { Hookseal::Testing::Server.new(config:) }.message)
    with_env("HOOKSEAL_BIN" => "#{TMP}/missing") do
      assert_match(/go install/, assert_raises(RuntimeError) { Hookseal::Testing::Server.new }.message)
    end
  end

  test "a server that is never stopped lasts until its owner exits" do
    temporary = Dir.mktmpdir(nil, TMP)
    script = Child.new({ "TMPDIR" => temporary }, "ruby", "-I#{ROOT}/lib", "-e", <<~RUBY)
      require "hookseal/testing"
      at_exit { Hookseal::Client.new(timeout: #{PATIENCE}).status if $parent } # as Minitest runs its tests
      Hookseal::Testing::Server.new
      GC.start
      Process.wait(fork {})
      abort "the child removed the data" if Dir["#{temporary}/*/data"].empty?
      $parent = true
    RUBY
    assert_predicate script.status, :success?, script.output
    assert_empty Dir.children(temporary)
    assert_raises(Errno::ESRCH) { Process.kill(0, -script.pid) }
  end

  test "a form whose URL is signed" do
    twilio = { provider: "twilio", secrets: "0" * 32, url: "https://shop.example/sms" }
    with_server do |server|
      delivery = server.delivery(form: { MessageSid: "SM1", Body: "é &" }, **twilio)
      server.client.handle(namespace:, headers: delivery.headers, body: delivery.body, **twilio) { @form = _1.form }
    end
    assert_equal "é &", @form["Body"]
  end

  test "draining retries at once and reports the dead" do
    with_server do |server|
      server.client.enqueue(namespace:, **STRIPE, **signed('{"id":"flaky"}'))
      assert_equal [3], server.drain(namespace) { |event| raise "down" if event.attempt < 3 }.map(&:attempt)
      server.client.enqueue(namespace:, **STRIPE, **signed('{"id":"hopeless"}'))
      dead = assert_raises(Hookseal::Testing::DeadEvent) { server.drain(namespace) { raise KeyError } }
      assert_match(/"hopeless" .* is dead/, dead.message)
      assert_kind_of KeyError, dead.cause
    end
  end

  test "draining gives up on an event that it cannot get" do
    client.enqueue(namespace:, **STRIPE, **signed)
    refute_empty client.pull(namespace, wait: 20, lease: 600).deliveries
    drain = Hookseal::Testing.const_get(:Drain).new(client.instance_variable_get(:@caller), namespace, proc { flunk })
    assert_match(/is not empty/, assert_raises(RuntimeError) { drain.run(max_idle: 0.1) }.message)
  end

  test "making an event" do
    event = Hookseal::Testing.event(type: "paid", body: { a: 1 }, envelope: { b: 2 }, headers: { "X-A" => "b" })
    assert_equal ["paid", { "a" => 1 }, { "b" => 2 }], [event.type, event.json, event.envelope]
    assert_equal ["b", 1, false], [event.headers["x-a"], event.attempt, event.lease_lost?]
  end
end
