# The pipeline that benchmarks/chaos runs. In Flink's processes, localhost is the proxy.
name: chaos

hbase:
  zookeeper: ${HBASE_ZOOKEEPER}
  # Faults come with a short timeout, and with a small buffer for quick checkpoints.
  # An outage comes with the defaults.
  properties:
    hbase.rpc.timeout: ${RPC_TIMEOUT:-30000}
  write:
    buffer: ${WRITE_BUFFER:-32 mb}

sources:
  db:
    type: sqlserver
    host: localhost
    port: ${MSSQL_PORT}
    database: shop
    username: ${MSSQL_USER}
    password: ${MSSQL_PASSWORD}
    properties: {encrypt: false}
    # Slow enough for faults to strike between its chunks.
    snapshot:
      chunk-rows: 50
      max-rate: ${SNAPSHOT_RATE:-1000000}
  orders: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: orders}
  stock: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: stock}
  sessions: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: sessions}
  profiles: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: profiles}
  clicks: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: clicks}

tables:
  orders:
    from: [db/dbo.orders, orders]
    key: id
    version: {column: version, type: time}
    regions: 2
  accounts:
    from: db/dbo.accounts
    key: id
    regions: 2
  account_history:
    from: db/dbo.accounts
    key: id
    mode: history
    regions: 2
  stock:
    from: stock
    key: id
    version: {column: version, type: integer}
    regions: 2
  sessions:
    from: sessions
    key: id
    layout: {packed: true}
    regions: 2
  profiles:
    from: profiles
    key: id
    version: {column: version, type: time}
    mode: patch
    regions: 2
  clicks:
    from: clicks
    key: id
    version: {column: version, type: time}
    mode: history
    regions: 2
