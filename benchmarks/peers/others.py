"""Other libraries' fits, run by a Python that has libmf, cmfrec, smurff, cornac and myfm."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from benchmarks.peers.harness import CORES, Split, Stopwatch, Triples, serve

BURN_IN = 20


def as_matrix(triples: Triples, shape: tuple[int, int], shift: float = 0.0) -> Any:
    return sparse.coo_matrix((triples.values.astype(np.float64) - shift, triples[:2]), shape)


def libmf(split: Split, watch: Stopwatch, rank: int, penalty: float, epochs: int) -> NDArray[Any]:
    from libmf import mf

    model = mf.MF(
        k=rank,
        nr_iters=epochs,
        nr_threads=CORES,
        quiet=True,
        lambda_p1=0.0,
        lambda_q1=0.0,
        lambda_p2=penalty,
        lambda_q2=penalty,
    )
    rows = np.column_stack(split.train).astype(np.float32)
    with watch.running():
        model.fit(rows)
    users, items = (
        np.vstack([side, np.full(rank, np.nan)]) for side in (model.p_factors(), model.q_factors())
    )
    products = users.take(split.test.sources, 0, mode="clip") * items.take(
        split.test.targets, 0, mode="clip"
    )
    return np.nan_to_num(products.sum(axis=1), nan=split.train.values.mean())


def cmfrec(split: Split, watch: Stopwatch, rank: int, penalty: float, epochs: int) -> NDArray[Any]:
    from cmfrec import CMF

    model = CMF(
        k=rank,
        lambda_=penalty,
        niter=epochs,
        nthreads=CORES,
        use_float=True,
        verbose=False,
        finalize_chol=False,
        precompute_for_predictions=False,
    )
    matrix = as_matrix(split.train, (split.user_count, split.item_count)).astype(np.float32)
    with watch.running():
        model.fit(matrix)
    return np.asarray(model.predict(*split.test[:2]))


def smurff(split: Split, watch: Stopwatch, rank: int, sweeps: int) -> NDArray[Any]:
    import smurff

    shape, mean = (split.user_count, split.item_count), float(split.train.values.mean())
    pairs = np.unique(np.column_stack(split.test[:2]), axis=0)
    wanted = Triples(pairs[:, 0], pairs[:, 1], np.ones(len(pairs), np.float32))
    session = smurff.TrainSession(
        num_latent=rank,
        burnin=BURN_IN,
        nsamples=sweeps - BURN_IN,
        num_threads=CORES,
        seed=0,
        verbose=0,
    )
    session.addTrainAndTest(
        as_matrix(split.train, shape, mean),
        as_matrix(wanted, shape),
        smurff.AdaptiveNoise(1.0, 10.0),
    )
    with watch.running():  # it averages the test predictions as it goes, and keeps no samples
        session.init()
        while session.step():
            pass
    averages = {tuple(entry.coords): entry.pred_avg for entry in session.getTestPredictions()}
    return mean + np.array(
        [averages[pair] for pair in zip(*(side.tolist() for side in split.test[:2]), strict=True)]
    )


def sorec(split: Split, watch: Stopwatch, rank: int) -> NDArray[Any]:
    import cornac

    def rows(triples: Triples) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in triples), strict=True))

    method = cornac.eval_methods.BaseMethod.from_splits(
        rows(split.train),
        rows(split.train)[:1],
        user_graph=cornac.data.GraphModality(data=rows(split.trust)),
        seed=0,
    )
    model = cornac.models.SoRec(k=rank, seed=0)
    with watch.running():
        model.fit(method.train_set)
    users, items = method.train_set.uid_map, method.train_set.iid_map
    mean = float(split.train.values.mean())
    return np.array(
        [
            model.rate(users[user], items[item]) if user in users and item in items else mean
            for user, item, _ in rows(split.test)
        ]
    )


def myfm(split: Split, watch: Stopwatch, rank: int, sweeps: int) -> NDArray[Any]:
    """With what each user rated, who rated each item, and trust in both directions."""
    from myfm import MyFMRegressor, RelationBlock

    def normalised(marks: Any) -> Any:
        return sparse.diags(np.maximum(marks.getnnz(axis=1), 1) ** -0.5) @ marks

    users, items = split.user_count, split.item_count
    rated = as_matrix(split.train._replace(values=np.ones_like(split.train.values)), (users, items))
    trusts = as_matrix(split.trust, (users, users))
    social = [trusts, trusts.T] if trusts.nnz else []
    groups = [
        [sparse.eye(users), *map(normalised, [rated, *social])],
        [sparse.eye(items), normalised(rated.T)],
    ]
    features = [sparse.hstack(side, format="csr") for side in groups]
    train, test = (
        [RelationBlock(rows, side) for rows, side in zip(part[:2], features, strict=True)]
        for part in (split.train, split.test)
    )
    total, no_features = (
        np.zeros(len(split.test.values)),
        sparse.csr_matrix((len(split.test.values), 0)),
    )
    burn_in = min(BURN_IN, sweeps // 2)

    def add_predictions(sweep: int, sample: Any, *_: Any) -> tuple[bool, None]:
        with watch.paused():  # kept samples would take gigabytes
            total[:] += sample.predict_score(no_features, test) if sweep >= burn_in else 0
        return False, None

    with watch.running():
        MyFMRegressor(rank=rank, random_seed=0).fit(
            None,
            split.train.values,
            X_rel=train,
            n_iter=sweeps,
            n_kept_samples=1,
            group_shapes=[group.shape[1] for side in groups for group in side],
            callback=add_predictions,
        )
    return total / (sweeps - burn_in)


if __name__ == "__main__":
    serve({"LIBMF": libmf, "cmfrec": cmfrec, "SMURFF": smurff, "SoRec": sorec, "myFM": myfm})
