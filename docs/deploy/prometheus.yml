# Make the token with: deltacore token add prometheus --role reader --store-wide > deltacore.token
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: deltacore
    scrape_interval: 1m
    authorization:
      credentials_file: deltacore.token
    static_configs:
      - targets: ["127.0.0.1:8420"]
