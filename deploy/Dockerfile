# From the repository's root: docker build --file deploy/Dockerfile --tag passerby:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN deploy/offline/bundle.sh /bundle && /bundle/install.sh /opt/passerby

FROM python:3.11-slim-bookworm
COPY --from=build /opt/passerby /opt/passerby
RUN useradd --uid 10001 --user-group --home-dir /var/lib/passerby --no-create-home --shell /usr/sbin/nologin passerby \
    && install --directory --owner passerby --group passerby --mode 700 /var/lib/passerby /etc/passerby
# Compiled kernels go in the volume, so the root can be read-only and only the first start is slow.
ENV PATH=/opt/passerby/bin:$PATH \
    PASSERBY_MODELS=/opt/passerby/models \
    NUMBA_CACHE_DIR=/var/lib/passerby/cache \
    XDG_CACHE_HOME=/var/lib/passerby/cache
USER 10001:10001
WORKDIR /var/lib/passerby
VOLUME /var/lib/passerby
EXPOSE 8480 9480
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 9480); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["passerby"]
CMD ["run", "/etc/passerby/site.yaml"]
