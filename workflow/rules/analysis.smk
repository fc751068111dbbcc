# Tables, figures, the export and the notebook, from the summaries and the config alone.


include: "analysis_files.smk"


report: "../report/study.rst"


rule tables:
    input:
        ANALYSIS_INPUTS,
    output:
        list_report_outputs("tables"),
        stamp=ANALYSIS_STAMPS["tables"],
    log:
        f"{RESULTS}/logs/tables.log",
    localrule: True
    params:
        command=create_analysis_command("tables"),
    message:
        f"Write the tables in {RESULTS}"
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"


rule figures:
    input:
        ANALYSIS_INPUTS,
    output:
        list_report_outputs("figures"),
        stamp=ANALYSIS_STAMPS["figures"],
    log:
        f"{RESULTS}/logs/figures.log",
    localrule: True
    params:
        command=create_analysis_command("figures"),
    message:
        f"Draw the figures in {STUDY.figures}"
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"


rule notebook:
    input:
        ANALYSIS_INPUTS,
        notebook=workflow.source_path("../notebooks/explore.ipynb"),
    output:
        list_report_outputs("notebook"),
        stamp=ANALYSIS_STAMPS["notebook"],
    log:
        f"{RESULTS}/logs/notebook.log",
    localrule: True
    params:
        command=create_analysis_command("notebook"),
    message:
        f"Execute {analysis.get_notebook_file(STUDY)}"
    shell:
        "{params.command:q} {input.notebook:q} 2>&1 | tee {log:q}"


if "export" in ANALYSIS_FILES:

    rule export:
        input:
            ANALYSIS_INPUTS,
        output:
            list_report_outputs("export"),
            stamp=ANALYSIS_STAMPS["export"],
        log:
            f"{RESULTS}/logs/export.log",
        localrule: True
        params:
            command=create_analysis_command("export"),
        message:
            f"Export the runs to {analysis.get_export_file(STUDY)}"
        shell:
            "{params.command:q} 2>&1 | tee {log:q}"
