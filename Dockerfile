FROM python:3.15-slim AS build
RUN python -m venv /opt/tastemaker
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY trainer trainer
COPY migrations migrations
ARG EXTRAS=s3
RUN /opt/tastemaker/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.15-slim
# Open to every uid, since OpenShift and `--user` pick their own.
RUN useradd --uid 1000 --home-dir /data --no-create-home tastemaker \
    && install --directory --owner tastemaker --mode 777 /data
COPY --from=build /opt/tastemaker /opt/tastemaker
# Compiled kernels go in the volume, so only the first start waits for them.
ENV PATH=/opt/tastemaker/bin:$PATH HOME=/data TASTEMAKER_DATA_DIR=/data NUMBA_CACHE_DIR=/data/compiled
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["tastemaker", "serve", "--host", "0.0.0.0"]
