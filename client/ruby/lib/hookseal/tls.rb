# frozen_string_literal: true

require "grpc"
require "openssl"

require_relative "errors"

module Hookseal
  # The files of a TLS connection. They are checked here, since gRPC would say only that it cannot connect.
  class Tls
    # PEM, PEM in base64, or several lines. An error that named such a path would print a key.
    FILE_CONTENTS = /-----BEGIN|LS0tLS1CRUdJT|\n./

    def initialize(ca_file, cert_file, key_file)
      raise Misconfigured, "give both a client certificate and its key, or neither" if cert_file.nil? != key_file.nil?
      if [ca_file, cert_file, key_file].any? { |file| file.to_s.b.match?(FILE_CONTENTS) }
        raise Misconfigured, "cannot load the TLS files: give a file's path, and not its contents"
      end

      @ca_file = ca_file
      @cert_file = cert_file
      @key_file = key_file
      pems
    end

    # Reads the files again, in case they have been renewed.
    def credentials = GRPC::Core::ChannelCredentials.new(*pems)

    private

    def pems
      ca, = read("TLS CA", @ca_file || system_ca_file) { |pem| OpenSSL::X509::Certificate.new(pem) }
      cert, leaf = read("client certificate", @cert_file) { |pem| OpenSSL::X509::Certificate.new(pem) }
      key, private_key = read("client key", @key_file) { |pem| OpenSSL::PKey.read(pem, "") }
      return [ca, key, cert] if leaf.nil? || (key.include?("PRIVATE KEY") && leaf.check_private_key(private_key))

      raise Misconfigured, "#{@key_file} is not the private key of the certificate in #{@cert_file}"
    end

    def read(what, file)
      return unless file

      pem = File.binread(file)
      raise Misconfigured, "the #{what} in #{file} is not PEM" unless pem.include?("-----BEGIN ")

      [pem, yield(pem)]
    rescue SystemCallError, OpenSSL::OpenSSLError => e
      raise Misconfigured, "cannot load the #{what} from #{file}: #{e.message}"
    end

    # Without one, gRPC trusts only the authorities that it was shipped with.
    def system_ca_file
      file = ENV.fetch(OpenSSL::X509::DEFAULT_CERT_FILE_ENV, OpenSSL::X509::DEFAULT_CERT_FILE)
      file if File.file?(file)
    end
  end
  private_constant :Tls
end
