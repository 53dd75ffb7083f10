# ETT_h1 of TSI-Bench (Du et al. 2024) in train and test windows, which datasets.yaml defines with its four masks.
# The masks are our own draws. The report quotes the best published figures beside ours.
study: tsi_bench
run: [imputation]

methods:
  saits: {grid: {window: [48]}}

experiments:
  imputation:
    datasets: [etth1]
    # With PyPOTS installed, you may add saits.
    methods: [bfcm, adaptivekronecker, linear, mean]
    metrics: [mae, rmse, crps]
    splits: 5
