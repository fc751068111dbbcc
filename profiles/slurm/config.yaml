# snakemake --profile profiles/slurm; see docs/cluster.md.
executor: slurm

default-resources:
  # Set these two if your cluster needs them.
  # slurm_account: my-account
  # slurm_partition: my-partition
  runtime: 30 * attempt
  mem_mb: 2000 * attempt

config: [pack=true]
jobs: 100
local-cores: 2
retries: 4
# Snakemake resubmits a preempted job, so SLURM must not requeue it as well.
slurm-no-requeue: true
latency-wait: 60
