# The workflow is workflow/Snakefile. Here it runs as it would in a workflow of your own.


module kronbench:
    snakefile:
        "workflow/Snakefile"
    config:
        config


use rule * from kronbench
