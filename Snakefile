# Regenerates the paper. `--configfile config/<study>.yaml` picks another study.
# Another workflow can use this file with `module` or `include:`; see docs/tutorial.md.

from snakemake.utils import min_version

min_version("9.27")

IS_MAIN_SNAKEFILE = len(workflow.included_stack) == 1

# Snakemake would merge a study's file into the paper's, and the paper's keys would leak into it.
if not config or (IS_MAIN_SNAKEFILE and not workflow.overwrite_configfiles):

    configfile: f"{workflow.current_basedir}/config/config.yaml"


include: "workflow/rules/study.smk"


# The jobs' outputs are targets themselves; otherwise committed summaries would satisfy the workflow.
EXPERIMENT_TARGETS = []

if not REDRAW:

    include: "workflow/rules/optimisation.smk"

    EXPERIMENT_TARGETS += [get_run_outputs, STAMP]


if STUDY.accuracy and not REDRAW:

    include: "workflow/rules/accuracy.smk"

    EXPERIMENT_TARGETS += [get_accuracy_outputs, ACCURACY_STAMP]


include: "workflow/rules/analysis.smk"


rule all:
    default_target: True
    input:
        *EXPERIMENT_TARGETS,
        ANALYSIS_TARGETS,
    message:
        f"The study is in {RESULTS}."
