# Set the CI variable EDITGATE_GIT to the URL of a clone of editgate.
editgate:
  image: rust:1.95
  variables:
    GIT_DEPTH: 0
  cache:
    key: editgate
    paths: [.editgate]
    when: always
  script:
    - cargo install --locked --git "$EDITGATE_GIT" --root .editgate editgate
    - .editgate/bin/editgate check --format gitlab ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--since "$CI_MERGE_REQUEST_DIFF_BASE_SHA"} > editgate.report
  artifacts:
    when: always
    reports:
      codequality: editgate.report
