"""Learn a representation from one image: Table 2 of the BFCM paper."""

import numpy as np
import xarray as xr

from kronbench.data.splits import split_classes
from kronbench.experiments.base import NOT_A_STACK, Cell, Score, is_series
from kronbench.experiments.neighbours import (
    UNLABELLED,
    NearestNeighbour,
    Trial,
    classes_of,
    divide,
    in_file_order,
    label_codes,
    nearest,
    standardise,
)
from kronbench.experiments.ranks import Projection, Rank
from kronbench.methods import Method


class SingleImage(NearestNeighbour):
    """Learn a projection from outsiders, who are in neither gallery nor test set, and classify the rest.

    A method marked `single_example` sees one of the outsiders' images. The others, like PCA, see many.
    """

    name = "single_image"

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        if "label" not in data:
            return NOT_A_STACK if is_series(data) else UNLABELLED
        gallery = self.settings["gallery_per_class"]
        if len(classes_of(data, gallery + 1)) < 3:
            return (
                f"it needs three classes of more than {gallery} samples, one to learn from and two to tell "
                "apart; lower experiments.single_image.gallery_per_class for smaller ones"
            )
        return None

    def cells(self, data: xr.Dataset) -> list[Cell]:
        return [Cell("single", split) for split in range(self.settings["splits"])]

    def headline(self, cell: Cell) -> str:
        return "accuracy"

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        rng, gallery = self.rng(cell.condition, cell.split), self.settings["gallery_per_class"]
        classes = classes_of(data, gallery + 1)
        classes = [classes[k] for k in rng.permutation(len(classes))]
        outsiders = min(self.settings["outsiders"], len(classes) // 2)
        examples = rng.permutation(np.concatenate(classes[:outsiders]))[: self.settings["examples"]]
        split = split_classes(classes[outsiders:], gallery, self.settings["test_per_class"], rng)
        given, hidden = divide(data, *split)
        outside = {
            "examples": ("outsider", examples),
            "example_label": ("outsider", label_codes(data)[examples]),
        }
        return given.assign(outside), hidden

    def examples(self, given: xr.Dataset, method: Method) -> tuple[np.ndarray, np.ndarray]:
        count = 1 if method.entry.get("single_example") else None
        return in_file_order(given["examples"].values[:count], given["example_label"].values[:count])

    def trials(
        self, projection: Projection, ranks: list[Rank], matrices: np.ndarray, given: xr.Dataset
    ) -> list[Trial | ValueError]:
        examples, example_labels = self.examples(given, projection.method)
        labels, both = given["label"].values, np.concatenate([given["train"], given["test"]])
        learn, others = standardise(matrices[examples], matrices[both])

        def trial(rank: Rank, features: np.ndarray) -> Trial:
            gallery, queries = np.split(features, [len(labels)])
            # Leave-one-out is fair here, since the projection has seen none of the gallery.
            error = np.mean(labels[nearest(gallery, gallery, leave_out=True)] != labels)
            predicted = labels[nearest(queries, gallery)].tolist()
            return Trial(projection.setting, rank, features.shape[1], float(error), predicted)

        return [
            features if isinstance(features, ValueError) else trial(rank, features)
            for rank, features in zip(
                ranks, projection.features(ranks, learn, example_labels, others), strict=True
            )
        ]

    def scores(self, chosen: Trial, curve: list[Trial], labels: np.ndarray) -> list[Score]:
        def accuracy(trial: Trial) -> float:
            return float(np.mean(trial.predicted == labels))

        return [
            Score("accuracy", accuracy(chosen), {"rank": chosen.rank, "chosen": chosen.setting}),
            *(
                Score("accuracy_at_rank", accuracy(t), {"rank": t.rank, "dimension": t.dimension})
                for t in curve
            ),
        ]
