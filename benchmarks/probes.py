"""All single-dimension probes at once, against a loop over `SVC`, on real vectors.

    python benchmarks/probes.py [RUN]

RUN (runs/laptop) needs its emergence chapter. Times are processor time on one thread.
"""

import sys
import time
from pathlib import Path

import numpy as np
from report import record
from sklearn.svm import SVC

from biasbook.probing.single import fit_each_dimension
from helpers.replication.prober import prober_of
from helpers.runs.folder import Results, Run

folder = Path(sys.argv[1] if sys.argv[1:] else "runs/laptop")
study = prober_of(Run(folder, "dimensions", Results(folder).parameters(), {}))
examples = study.examples(study.final)
vectors = (examples.vectors - examples.vectors.mean(axis=0)) / examples.vectors.std(axis=0)

started = time.process_time()
svms = [SVC(kernel="linear").fit(column[:, None], examples.male) for column in vectors.T]
loop = time.process_time() - started

started = time.process_time()
for _ in range(10):
    weights, intercepts = fit_each_dimension(vectors, examples.male)
ours = (time.process_time() - started) / 10

their_weights, their_intercepts = np.array([(svm.coef_[0, 0], svm.intercept_[0]) for svm in svms]).T
same = (vectors * weights + intercepts > 0) == (vectors * their_weights + their_intercepts > 0)
row = {
    "examples": len(vectors),
    "dimensions": vectors.shape[1],
    "SVC loop, seconds": loop,
    "ours, seconds": ours,
    "times as fast": loop / ours,
    "share of equal predictions": same.mean(),
    "largest difference in weight": np.abs(weights - their_weights).max(),
}
record("probes", [row])
