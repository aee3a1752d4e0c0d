# `make generate` runs this with pinned tools. protoc stays at 25.3: older ones write Ruby that
# google-protobuf 4 cannot load, and newer ones write Python that needs the newest runtime.
version: v2
plugins:
  - {local: protoc-gen-go, out: gen, opt: paths=source_relative}
  - {local: protoc-gen-go-grpc, out: gen, opt: [paths=source_relative, require_unimplemented_servers=false]}
  # Encoding by reflection would take a third of a call's time, most of it in the map of headers.
  - {local: protoc-gen-go-vtproto, out: gen, opt: [paths=source_relative, features=size+marshal+unmarshal+unmarshal_unsafe]}
  - {protoc_builtin: python, out: client/python/src}
  - {protoc_builtin: pyi, out: client/python/src}
  - {local: grpc_python_plugin, out: client/python/src}
  - {protoc_builtin: ruby, out: client/ruby/lib}
  - {local: grpc_ruby_plugin, out: client/ruby/lib}
  - local: protoc-gen-ts_proto
    out: client/node/src/gen
    strategy: all
    opt:
      - outputServices=grpc-js,env=node,importSuffix=.js,esModuleInterop=true,annotateFilesWithVersion=false
      - stringEnums=true,enumsAsLiterals=true,removeEnumPrefix=true,outputJsonMethods=false,useExactTypes=false
