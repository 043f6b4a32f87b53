# Each appliance needs this in its pi-regress.yaml:  metrics: {listen: 0.0.0.0}
global:
  scrape_interval: 15s

rule_files:
  - pi-regress.rules.yml

scrape_configs:
  - job_name: pi-regress
    static_configs:
      - targets: [cellar.local:9847, workshop.local:9847]
