# What the quickstart runs beyond config.yaml. A config of your own inherits none of it, except that an
# experiment which only this file sets up takes its values from here once your `run` names it.
experiments:
  imputation:
    datasets: [lfw_faces, simulated_sensors]
    for_series:
      conditions: [outages]

  detection:
    datasets: [lfw_faces]
    methods: [median_filter, hampel, robust_pca]
    samples: 30
    share: 0.01
    conditions: [spikes, hot, stuck]  # a stack has no stuck runs, and a series no hot entries
    splits: 3
    for_series:
      methods: [median_filter, hampel, robust_pca]
