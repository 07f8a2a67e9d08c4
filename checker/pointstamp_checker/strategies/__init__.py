"""Where schedules come from. A strategy runs them on a bench, and yields each as a `Trial`."""
