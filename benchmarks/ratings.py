"""The recommender's error on a holdout of MovieLens: python benchmarks/ratings.py"""

import numpy as np
import pandas as pd
from common import SHARED

from cbr.estimators import Recommender

if __name__ == "__main__":
    ratings = pd.read_csv(SHARED / "tabular" / "movielens-small" / "ratings.csv")
    held = ratings.sample(frac=0.2, random_state=0)
    errors = Recommender().fit(ratings.drop(held.index)).predict(held["userId"], held["movieId"]) - held["rating"]
    print(f"RMSE {np.sqrt((errors**2).mean()):.4f}")
