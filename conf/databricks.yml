# A nightly update and a weekly refit. From this folder:
#
#     databricks bundle deploy -t serverless --var schema=main.learning --var landing=/Volumes/...
#     databricks bundle run first_run -t serverless --var ...
#
# Use `-t cluster` for a job cluster. docs/clusters.md has the details.
bundle:
  name: justlearned

variables:
  schema:
    description: CATALOG.SCHEMA for the tables
  landing:
    description: The folder in which new logs arrive, such as a volume
  node_type:
    description: The machine type of the job cluster; this one is AWS's
    default: m6id.xlarge

sync:
  paths: [..]

artifacts:
  justlearned:
    type: whl
    path: ..
    dynamic_version: true  # or serverless compute goes on using a cached wheel of this version
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

resources:
  jobs:
    first_run:
      name: justlearned first run
      tasks:
        - task_key: main
          python_wheel_task:
            package_name: justlearned
            entry_point: justlearned
            parameters:
              - run
              - ${var.landing}
              - --schema
              - ${var.schema}
              - --config
              - ${workspace.file_path}/conf/settings.toml
    nightly_update:
      name: justlearned nightly update
      schedule: {quartz_cron_expression: "0 0 2 * * ?", timezone_id: UTC}
      tasks:
        - task_key: main
          max_retries: 2
          min_retry_interval_millis: 900000
          python_wheel_task:
            package_name: justlearned
            entry_point: justlearned
            parameters: [update, "${var.landing}", --schema, "${var.schema}"]
    weekly_refit:
      name: justlearned weekly refit
      schedule: {quartz_cron_expression: "0 0 6 ? * SUN", timezone_id: UTC}
      tasks:
        - task_key: main
          max_retries: 2
          min_retry_interval_millis: 900000
          python_wheel_task:
            package_name: justlearned
            entry_point: justlearned
            parameters: [run, --schema, "${var.schema}"]

# Each target adds where the tasks run. Tasks are matched by their key.
targets:
  serverless:
    default: true
    resources:
      jobs:
        first_run: &on_serverless
          environments:
            - environment_key: justlearned
              spec:
                environment_version: "4"
                dependencies: [../dist/*.whl]
          tasks:
            - task_key: main
              environment_key: justlearned
        nightly_update: *on_serverless
        weekly_refit: *on_serverless
  cluster:
    resources:
      jobs:
        first_run: &on_cluster
          job_clusters:
            - job_cluster_key: justlearned
              new_cluster:
                spark_version: 17.3.x-scala2.13
                node_type_id: ${var.node_type}
                data_security_mode: SINGLE_USER
                autoscale: {min_workers: 1, max_workers: 4}
          tasks:
            - task_key: main
              job_cluster_key: justlearned
              libraries:
                - whl: ../dist/*.whl
        nightly_update: *on_cluster
        weekly_refit: *on_cluster
