# frozen_string_literal: true

require "support"

class RackTest < TestCase
  # An input that cannot be rewound, as Rack 3 allows.
  Input = Struct.new(:io) do
    def read(...) = io.read(...)
  end

  def webhook(**route, &block) = Hookseal::Rack.webhook(client, endpoint: "billing", namespace:, **route, &block)

  test "the intended Rack is loaded" do
    assert_equal ENV.fetch("RACK_MAJOR", "2"), Rack.release[/\d+/]
  end

  test "a body that a parser has read is rewound, or else explained" do
    app = webhook { |_, env| [200, {}, [env["rack.input"].read]] }
    env = env_for(**signed)
    env["rack.input"].read
    assert_equal 500, app.call(env.merge("rack.input" => Input.new(env["rack.input"]))).first
    assert_includes log, "keep middleware that parses JSON"
    assert_equal [200, {}, [signed[:body]]], app.call(env)
  end

  test "a body cut short is the sender's fault" do
    app = webhook { flunk }
    half = signed[:body][0, 5]
    broken = Class.new { def read(*) = raise(EOFError) }.new
    [StringIO.new(half), Input.new(StringIO.new(half)), broken].each do |input|
      assert_equal 400, app.call(env_for(**signed).merge("rack.input" => input)).first
    end
    assert_includes log, "hung up before the end of the body"
    refute_includes log, "middleware"
  end

  test "a body over the limit is not read whole" do
    app = webhook { flunk }
    chunked = env_for(**signed).except("CONTENT_LENGTH")
    File.open("/dev/zero") { |zeros| assert_equal 413, app.call(chunked.merge("rack.input" => Input.new(zeros)))[0] }
    assert_equal 413, app.call(env_for(**signed).merge("CONTENT_LENGTH" => "33554433", "rack.input" => Input.new))[0]
  end

  test "the URL is the sender's, and no byte in it is an error" do
    env = env_for(**signed).merge("REQUEST_URI" => "/a%2fb?q=\xE9#&r".b, "HTTP_X_FORWARDED_PROTO" => "https",
                                  "HTTP_HOST" => "shop.example", "HTTP_X_ODD" => "\xE9".b)
    webhook { |event| @url = event.url }.call(env)
    assert_equal "https://shop.example/a%2fb?q=%E9%23&r", @url
  end

  test "a route gives the public URL" do
    scheme = { provider: "twilio", secrets: STRIPE[:secrets] }
    form = { body: "Body=hello", headers: { "Content-Type" => "application/x-www-form-urlencoded" } }
    [["https://shop.example/sms", "?a=b%20c&to=a@b.com", "?a=b%20c&to=a@b.com"],
     [" https://shop.example/sms?old=1#top\n", "?new=%7e", "?new=%7e"],
     ["https://shop.example/sms?kept=1", "", "?kept=1"]].each do |public_url, query, called|
      url = "https://shop.example/sms#{called}"
      headers = form[:headers].merge(client.sign(url:, **form, **scheme).headers.to_h)
      app = Hookseal::Rack.webhook(client, namespace:, public_url:, **scheme) { |event| [200, {}, [event.url]] }
      assert_equal [200, {}, url], request(app, **form, headers:, url: "http://localhost/hook#{query}")
    end
  end

  def deliver_payments(count, &block)
    delivery = payments({ events: (1..count).map { |i| { id: i.to_s } } }.to_json)
    status, _, body = request(webhook(endpoint: "payments", &block), **delivery)
    [status, body.size]
  end

  test "a stored reply that was left out is fetched" do
    store = lambda do |event, _env|
      event.result = "\xFF" * 65_000 # 60 of these are over the 3 MiB that one response holds
      [201, {}, ["r" * 65_000]] if event.id == "60"
    end
    2.times { assert_equal [201, 65_000], deliver_payments(60, &store) }

    # The handler of a new event runs just before the fetch.
    assert_equal [200, 0], deliver_payments(61) { client.forget_event(namespace, "60") }
    assert_equal [:EVENT_STATE_RELEASED, 0], [stored("60").state, stored("60").attempt]

    client.define_singleton_method(:claim_event) { |*| raise Hookseal::Unavailable, "cannot reach the server" }
    assert_equal [503, 0], deliver_payments(60) { nil }
  end

  test "a reply is sent without the framing of another message" do
    app = webhook { [200, { "x-kept" => "1", "Content-Length" => "99", "Transfer-Encoding" => "chunked" }, ["ok"]] }
    2.times { assert_equal [200, { "x-kept" => "1" }, "ok"], request(app, **signed) }
  end

  test "a route limits the run time" do
    assert_equal 500, request(webhook(max_run_time: 0.1) { |event| eventually { event.check_lease! } }, **signed).first
    assert_includes stored.last_error, "max_run_time"
    assert_equal 200, request(webhook(max_run_time: Float::INFINITY) { nil }, **signed).first
  end

  test "a unit test can call the handler" do
    app = webhook { |event| event.json["type"] }
    assert_equal "paid", app.handler.call(Hookseal::Event.new("billing", "evt_1", body: '{"type":"paid"}'))
  end

  test "only a whole response is a reply" do
    { [500, 501, 502] => 200, 500 => 200, Rack::Response.new("é", 201) => 201, [102, {}, []] => 500,
      Hookseal::V1::HttpReply.new(body: "x") => 200 }.each_with_index do |(returned, status), i|
      assert_equal status, request(webhook { returned }, **signed(%({"id":"e#{i}"}))).first
    end
  end

  test "a handler's own Hookseal error is its failure" do
    assert_equal 500, request(webhook { client.verify(endpoint: "billing") }, **signed).first
  end

  test "the log gets the cause, and the sender does not" do
    assert_equal [401, {}, ""], request(webhook { flunk }, **signed, body: "{}")
    assert_includes log, "SIGNATURE_MISMATCH"
    assert_equal [500, {}, ""], request(webhook { raise "one\n\e[2Jtwo" }, **signed)
    assert_includes log, 'RuntimeError: "one\n\e[2Jtwo"'
  end

  test "a route is checked at the start, and never shows its secrets" do
    assert_raises(ArgumentError) { webhook(endpont: "billing") { nil } }
    assert_raises(ArgumentError) { webhook }
    assert_raises(Hookseal::Misconfigured) { webhook(public_url: "shop.example/sms") { nil } }
    assert_raises(Hookseal::Misconfigured) { webhook(max_run_time: -1) { nil } }
    assert_raises(ArgumentError) { Hookseal::Rack.inbox(client, endpoint: "billing") { nil } }
    refute_includes Hookseal::Rack.inbox(client, **STRIPE).inspect, STRIPE[:secrets]
  end
end
