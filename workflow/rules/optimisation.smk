# The optimisation runs and their summaries.
#
# A run is saved in the store, which is no rule's output, so Snakemake never deletes it. A job's
# output exists only while the store has its runs; .snakemake/ has no part in what is stale.

from eldr.study.runs import collect

STAMP = str(jobs.Stamp(STUDY, "runs").path)
RUN_LINK = f"{RESULTS}/runs/{{run}}.json.gz"
PACK_MARKER = f"{RESULTS}/runs/{{pack}}.done"


rule optimise:
    output:
        RUN_LINK,
    log:
        f"{RESULTS}/logs/{{run}}.log",
    resources:
        runtime=create_resource(SCHEDULE.get_minutes, RUN_LINK),
        mem_mb=create_resource(SCHEDULE.get_megabytes, RUN_LINK),
    params:
        command=get_job_command,
    message:
        "Run {wildcards.run}"
    shell:
        "{params.command:q} >{log:q} 2>&1"


rule optimise_pack:
    output:
        PACK_MARKER,
    log:
        f"{RESULTS}/logs/{{pack}}.log",
    resources:
        runtime=create_resource(SCHEDULE.get_minutes, PACK_MARKER),
        mem_mb=create_resource(SCHEDULE.get_megabytes, PACK_MARKER),
    params:
        command=get_job_command,
    message:
        "Pack {wildcards.pack}"
    shell:
        "{params.command:q} >{log:q} 2>&1"


rule collect:
    input:
        get_run_outputs,
    output:
        # Committed files: `update` keeps them until the new ones are written.
        [update(str(path)) for path in collect.list_outputs(STUDY)],
        stamp=STAMP,
    log:
        f"{RESULTS}/logs/collect.log",
    localrule: True
    params:
        command=create_collect_command("runs"),
    message:
        f"Collect the runs into {RESULTS}"
    shell:
        "{params.command:q} >{log:q} 2>&1"


rule summaries:
    """The runs and their summaries alone: no accuracy experiment, no tables, no figures."""
    input:
        get_run_outputs,
        STAMP,
    message:
        f"The summaries are in {RESULTS}."
