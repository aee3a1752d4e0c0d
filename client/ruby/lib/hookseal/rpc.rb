# frozen_string_literal: true

require "google/protobuf/empty_pb"
require "hookseal/v1/admin_services_pb"
require "hookseal/v1/endpoint_services_pb"
require "hookseal/v1/history_services_pb"
require "hookseal/v1/inbox_services_pb"
require "hookseal/v1/webhook_services_pb"

# The methods of the API.
module Hookseal
  # A method of the API. Those that Batch can carry have the name of the field that holds them in a Call.
  Rpc = Struct.new(:path, :request, :response, :batch_field)

  # Each method by its name in snake case.
  RPCS = %w[Webhook Inbox Admin Endpoint History].flat_map do |area|
    service = V1.const_get("#{area}Service")::Service
    service.rpc_descs.keys.map do |method|
      name = GRPC::GenericService.underscore(method.to_s)
      types = %w[Request Response].map { |kind| V1.const_get("#{method}#{kind}") }
      batch_field = V1::Call.descriptor.lookup(name)&.name
      [name.to_sym, Rpc.new("/#{service.service_name}/#{method}", *types, batch_field)]
    end
  end.to_h.merge(health: Rpc.new("/grpc.health.v1.Health/Check", *[Google::Protobuf::Empty] * 2)).freeze

  private_constant :Rpc, :RPCS
end
