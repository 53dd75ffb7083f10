# What the quickstart runs beyond config.yaml. A config of your own inherits none of it, except that an
# experiment which only this file sets up takes its values from here once your `run` names it.
experiments:
  imputation:
    datasets: [lfw_faces, simulated_sensors]
    for_series:
      conditions: [outages]
