# The accuracy experiment. As with the runs, its results are in the store, and a job's output is a
# marker that exists only while the store has them.

from eldr.study.accuracy import collect as accuracy_collect

ACCURACY_STAMP = str(jobs.Stamp(STUDY, "accuracy").path)
ACCURACY_MARKER = f"{RESULTS}/runs/{{job}}.accuracy"


rule measure_accuracy:
    output:
        ACCURACY_MARKER,
    log:
        f"{RESULTS}/logs/{{job}}.log",
    resources:
        runtime=create_resource(SCHEDULE.get_minutes, ACCURACY_MARKER),
        mem_mb=create_resource(SCHEDULE.get_megabytes, ACCURACY_MARKER),
    params:
        command=get_job_command,
    message:
        "Accuracy {wildcards.job}"
    shell:
        "{params.command:q} >{log:q} 2>&1"


rule collect_accuracy:
    input:
        get_accuracy_outputs,
    output:
        [update(str(path)) for path in accuracy_collect.list_outputs(STUDY)],
        stamp=ACCURACY_STAMP,
    log:
        f"{RESULTS}/logs/collect_accuracy.log",
    localrule: True
    params:
        command=create_collect_command("accuracy"),
    message:
        f"Collect the accuracy experiment into {RESULTS}"
    shell:
        "{params.command:q} >{log:q} 2>&1"
