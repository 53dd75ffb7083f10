# Four satellite and model fields under clouds, which datasets.yaml defines.
# Madrid and Vladivostok are SSGP-toolbox's own comparison, and the report quotes its published figures.
study: fields
run: [imputation]

methods:
  adaptivekronecker: {error_bars: false}  # under large clouds they take many times as long as its fill

experiments:
  imputation:
    datasets: [madrid, vladivostok, alboran, pacific]
    methods: [kroneckerfield, adaptivekronecker, dineof, linear_in_time, biharmonic]
    metrics: [mae, rmse, crps]
