# Longview's configuration for the deployment in docker-compose.yml.
kafka:
  bootstrap.servers: kafka:19092
registry:
  url: http://registry:8081
retention:
  period: 24 months
  purpose: Win-back and deliverability analysis
