# frozen_string_literal: true

require "digest"
require "proxy"
require "support"

class ConnectingTest < TestCase
  def proxy = @proxy ||= Proxy.new(Server.shared.address)
  def through_proxy(timeout: PATIENCE) = Hookseal::Client.new(proxy.address, timeout:)

  def known?(id)
    stored(id)
  rescue Hookseal::UnknownEvent
    false
  end

  test "TLS is on beyond loopback" do
    { nil => "127.0.0.1:50051", "::1" => "[::1]:50051", " localhost:1, :2 " => "localhost:1,127.0.0.1:2",
      %w[127.0.0.1 hooks.example] => "127.0.0.1:50051,hooks.example:50051 over TLS" }.each do |address, shown|
      assert_equal "#<Hookseal::Client #{shown}>", Hookseal::Client.new(address).inspect
    end
    with_env("HOOKSEAL_ADDRESS" => "hooks.example:1\n", "HOOKSEAL_PLAINTEXT" => "True") do
      assert_equal "#<Hookseal::Client hooks.example:1>", Hookseal::Client.new.inspect
      assert_match(/TLS/, Hookseal::Client.new(plaintext: false).inspect)
    end
  end

  test "wrong settings name the cause" do
    { /not host:port/ => ["http://localhost:1", {}], /"a:70000"/ => ["a:70000", {}],
      /both/ => [nil, { client_key: "k" }],
      /token alone/ => [nil, { token: "Bearer x" }], /true or false/ => [nil, { plaintext: "maybe" }],
      /cannot load the TLS CA/ => [nil, { tls_ca: "#{TMP}/none" }], /not PEM/ => [nil, { tls_ca: "#{ROOT}/LICENSE" }],
      /positive/ => [nil, { timeout: 0 }] }.each do |cause, (address, options)|
      assert_match cause, assert_raises(Hookseal::Misconfigured) { Hookseal::Client.new(address, **options) }.message
    end
  end

  test "a key in place of a path is not printed" do
    texts = ["-----BEGIN PRIVATE KEY----- hunter2", "LS0tLS1CRUdJTihunter2", "hunter2\nhunter2"]
    %i[tls_ca client_cert client_key].product(texts).each do |name, text|
      options = { client_cert: __FILE__, client_key: __FILE__ }.merge(name => text)
      error = assert_raises(Hookseal::Misconfigured) { Hookseal::Client.new(nil, **options) }
      assert_match(/path, and not its contents/, error.message)
      refute_includes error.full_message, "hunter2"
    end
  end

  test "a token and mutual TLS" do
    cert, key, config = %w[cert.pem key.pem callers.yaml].map { |name| "#{TMP}/#{name}" }
    system(*%w[openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost
               -addext subjectAltName=IP:127.0.0.1], "-keyout", key, "-out", cert, err: File::NULL, exception: true)
    tokens = ["sha256:#{Digest::SHA256.hexdigest("s3cret")}"]
    File.write(config, { callers: { shop: { tokens:, allow: ["claim"], names: ["*"] } } }.to_json)
    server = Server.new("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, config:)
    options = { tls_ca: cert, client_cert: cert, client_key: key, timeout: PATIENCE }

    known = with_env("HOOKSEAL_TOKEN" => "s3cret\n") { Hookseal::Client.new(server.address, **options) }
    refute known.once(namespace, "a") { nil }.duplicate?
    assert_equal :EVENT_STATE_COMPLETED, known.get_event(namespace, "a").event.state
    refute_includes known.inspect, "s3cret"
    stranger = Hookseal::Client.new(server.address, token: "wrong", **options)
    assert_equal "UNAUTHENTICATED", assert_raises(Hookseal::Misconfigured) { stranger.claim_event("a", "b") }.reason
  end

  test "proxy variables do not apply to loopback" do
    proxy.cut(:closed)
    with_env("grpc_proxy" => "http://#{proxy.address}", "no_grpc_proxy" => "", "no_proxy" => "") do
      assert_equal :CLAIM_STATUS_CLAIMED, client.claim_event(namespace, "a").status
    end
  end

  test "a claim whose reply is lost is still the caller's" do
    flaky = through_proxy
    flaky.claim_event(namespace, "first")
    proxy.mode = :silent
    claim = Thread.new { flaky.claim_event(namespace, "evt_1") }
    eventually { known?("evt_1") }
    proxy.cut
    assert_equal :CLAIM_STATUS_CLAIMED, claim.value.status
  end

  test "an idle connection may be closed, by either end" do
    flaky = through_proxy
    [-> {}, -> { proxy.cut }, -> { flaky.close }].each_with_index do |close, i|
      close.call
      assert_equal :CLAIM_STATUS_CLAIMED, flaky.claim_event(namespace, i).status
    end
  end

  test "a server that is down or silent is unavailable" do
    %i[closed silent].each do |mode|
      proxy.cut(mode)
      assert_raises(Hookseal::Unavailable) { through_proxy(timeout: 0.3).claim_event(namespace, "a") }
      assert_raises(Hookseal::Unavailable) { through_proxy(timeout: 0.3).status }
    end
  end

  # Returns an address that stays free for a server, also while that is stopped. The system gives nobody
  # a port that has an open connection, and yet lets a server that asks for that port listen on it.
  def reserve_port
    TCPServer.open("127.0.0.1", 0) do |listener|
      @reservation = [TCPSocket.new("127.0.0.1", listener.addr[1]), listener.accept]
      "127.0.0.1:#{listener.addr[1]}"
    end
  end

  test "a call waits out a restart" do
    server = Server.new(listen: reserve_port, data: data = Dir.mktmpdir(nil, TMP))
    patient = Hookseal::Client.new(server.address, timeout: PATIENCE)
    patient.claim_event(namespace, "a")
    assert_predicate server.stop, :success?
    claim = Thread.new { patient.claim_event(namespace, "a") }
    Server.new(listen: server.address, data:)
    assert_equal :CLAIM_STATUS_DUPLICATE, claim.value.status
  end

  test "calls move on from a replica that stops or goes silent" do
    proxies = Array.new(2) { Proxy.new(Server.shared.address) }
    both = Hookseal::Client.new(proxies.map(&:address), timeout: 6)
    [[0, :closed], [1, :closed], [0, :silent]].each_with_index do |(failing, mode), i|
      proxies[1 - failing].mode = :open
      mode == :closed ? proxies[failing].cut(mode) : proxies[failing].mode = mode
      assert_equal :CLAIM_STATUS_CLAIMED, both.claim_event(namespace, i).status
    end
  end

  test "a child of a process that has made a call fails at once, with the remedy" do
    child = Child.new({ "HOOKSEAL_ADDRESS" => Server.shared.address }, "ruby", "-I#{ROOT}/lib", "-e", <<~RUBY)
      require "hookseal"
      client = Hookseal::Client.new(timeout: #{PATIENCE})
      client.once("#{namespace}", "before") {}
      Process.wait(fork do
        [client, Hookseal::Client.new].each do |one|
          one.claim_event("#{namespace}", "child")
        rescue Hookseal::Misconfigured => e
          puts e.message
        end
        GC.start
      end)
      puts client.claim_event("#{namespace}", "after").status
    RUBY
    assert_predicate child.status, :success?, child.output
    assert_equal 2, child.output.scan("make no call before the fork").size, child.output
    assert_includes child.output, "CLAIM_STATUS_CLAIMED"
  end
end
