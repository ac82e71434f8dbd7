# All of Punctuate, with the virtual colony. From the top of a clone:
#   docker build -f deploy/docker/Dockerfile -t punctuate .
FROM debian:12-slim AS build
COPY . /source
RUN /source/scripts/package.sh

FROM debian:12-slim
# The small sysusers keeps systemd itself out of the image.
RUN --mount=from=build,source=/source/build/debian,target=/packages \
    apt-get update && \
    apt-get install -y --no-install-recommends systemd-standalone-sysusers /packages/*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o punctuate -g punctuate /runs
USER punctuate
WORKDIR /runs
CMD ["punctuate-virtual-lab"]
