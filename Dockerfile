# NOT RUN: no Docker engine was at hand to build this image. See docs/operations.md.
FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
# Building the package builds the console.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY requirements/run.txt requirements/
RUN python -m venv /opt/tocsin && /opt/tocsin/bin/pip install --no-cache-dir -r requirements/run.txt
COPY . .
RUN /opt/tocsin/bin/pip install --no-cache-dir --no-deps .

# It has no Postgres of its own: set TOCSIN_DATABASE_URL.
FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home tocsin && install -d -o tocsin -m 700 /data
COPY --from=build /opt/tocsin /opt/tocsin
ENV PATH=/opt/tocsin/bin:$PATH TOCSIN_HOST=0.0.0.0 TOCSIN_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tocsin"]
CMD ["serve"]
