# SPDX-License-Identifier: MIT
name: CI

on: [push, pull_request]

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The build for Linux 7.3 and the DKMS test use a mount namespace.
      options: --privileged
    env:
      TWHEEL_CACHE: /var/cache/twheel
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          # The release tests build 1.0.0 from the history.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: /var/cache/twheel
          key: kernels-${{ hashFiles('selftests/vm/fetch.sh', 'selftests/vm/debug.config') }}
      - run: .ci/run
