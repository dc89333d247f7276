# docs/configuration.md describes every setting.
# To keep a secret out of this file, write ${ENV_VAR} or ${file:PATH} as its value.

# The time zone for timestamps without an offset, and for day boundaries.
# Marketing Cloud uses UTC-6 all year.
zone: "-06:00"

# Rows older than `period` are deleted permanently. Set `period: forever` to keep all rows.
retention:
  period: 24 months
  purpose: Win-back and deliverability analysis

# `longview run` and `longview backup` write backups to `directory`, and keep the latest `keep`.
# A relative path is resolved against this file's directory. Use a directory on another disk.
backup:
  directory: longview-backups
  every: 1 day
  keep: 7

# To fetch events from Marketing Cloud's API with `longview pull` or `longview run`:
# sources:
#   soap:
#     auth_url: https://SUBDOMAIN.auth.marketingcloudapis.com
#     client_id: ${SFMC_CLIENT_ID}
#     client_secret: ${SFMC_CLIENT_SECRET}

# To declare your own table, with `identity` as its primary key:
# tables:
#   claims:
#     columns: {id: string, member: string, date: date, amount: decimal(2)}
#     identity: [id]
#     subject: member

# To use your own Kafka cluster instead of the embedded broker:
# kafka:
#   bootstrap.servers: broker:9092
# registry:
#   url: http://registry:8081
