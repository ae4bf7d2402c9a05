# SPDX-License-Identifier: MIT
name: CI

on: [push, pull_request]

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: gcc:16
      # The build for Linux 7.3 and the DKMS test use a mount namespace.
      options: --privileged
    env:
      TWHEEL_CACHE: /var/cache/twheel
    steps:
      - uses: actions/checkout@v7
        with:
          # The release tests build 1.0.0 from the history.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v6
        with:
          path: /var/cache/twheel
          key: kernels-${{ hashFiles('selftests/vm/fetch.sh', 'selftests/vm/debug.config') }}
      # The kernels are fetched from the mirror that apt has lists for.
      - run: apt-get update
      - run: .ci/run
