# frozen_string_literal: true

require "fileutils"
require "securerandom"
require "tmpdir"

module Hookseal
  module Testing
    # Runs the hookseal binary on free loopback ports, with a data directory of its own.
    class ServerProcess
      START_TIMEOUT = 60

      # Servers that nobody stopped are stopped by a finalizer. An at_exit hook could run too early,
      # since Minitest runs its tests in one.
      @running = []
      ObjectSpace.define_finalizer(@exit_sentinel = Object.new) { running.dup.each(&:stop) }

      class << self
        attr_reader :running
      end

      attr_reader :address, :ingress_url

      def initialize(config_file: nil, config: {}, env: {}, args: [])
        @owner = Process.pid
        @dir = Dir.mktmpdir("hookseal-test-")
        ServerProcess.running << self
        config_file ||= write("hookseal.yaml", Request.string_or_json(:config, config))
        start(env, *flags(config_file), *args)
        @address, ingress = wait_until_listening.values_at("address", "ingress")
        @ingress_url = "http://#{ingress}"
      ensure
        stop unless @address
      end

      # Returns the lines that are complete.
      def logs = File.read("#{@dir}/log", encoding: "UTF-8").scrub.split("\n", -1)[...-1]

      def stop
        return unless ServerProcess.running.delete(self) && Process.pid == @owner # and not a forked child

        if alive?
          Process.kill("KILL", @pid)
          Process.wait(@pid)
        end
        FileUtils.rm_rf(@dir)
      end

      private

      def alive?
        @pid = nil if @pid && Process.wait(@pid, Process::WNOHANG)
        !@pid.nil?
      rescue Errno::ECHILD # the application has waited for it
        false
      end

      def write(name, text) = "#{@dir}/#{name}".tap { |path| File.write(path, text) }

      # The last two let a test make endpoints at run time, and push to a server of its own.
      def flags(config_file)
        ["--listen=127.0.0.1:0", "--ingress-listen=127.0.0.1:0", "--data=#{@dir}/data", "--config=#{config_file}",
         "--key-file=#{write("keys", "hskey_#{SecureRandom.hex(32)}")}", "--push-allow=127.0.0.0/8"]
      end

      def start(env, *flags)
        binary = ENV.fetch("HOOKSEAL_BIN", "").strip.then { |path| path.empty? ? "hookseal" : path }
        # An inherited HOOKSEAL_REDIS or HOOKSEAL_DATA would point the tests at real events.
        variables = ENV.keys.grep(/\AHOOKSEAL_/).to_h { |name| [name, nil] }.merge(env.transform_keys(&:to_s))
        @pid = spawn(variables, binary, "serve", *flags, %i[out err] => ["#{@dir}/log", "w"])
      rescue SystemCallError => e
        raise "cannot run #{binary.inspect} (#{e.message}). Install the server with \"go install ./cmd/hookseal\" in " \
              "a clone of https://github.com/hookseal/hookseal, and put it on PATH or set HOOKSEAL_BIN to its path"
      end

      def wait_until_listening
        deadline = Clock.now + START_TIMEOUT
        while alive? && Clock.now < deadline
          line = logs.find { |one| one.include?('"msg":"listening"') }
          return JSON.parse(line) if line

          sleep 0.005
        end
        raise ["the test server did not start:", *logs].join("\n")
      end
    end
    private_constant :ServerProcess
  end
end
