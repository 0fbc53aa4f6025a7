# Reviews each merge request. Switch on "Pipelines must succeed".
#
# GitLab runs a merge request's own copy of this file, with the project's variables. So whoever can push a branch can read
# the keys. These jobs run nothing of the change, which keeps the keys from its tests and from the agent.
.review-report-ci:
  stage: "{{stage}}"
  needs: []
  image: node:22
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  before_script:
    - git fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*"
    - git checkout --quiet --force --detach "refs/remotes/origin/$CI_DEFAULT_BRANCH"
    - if [ ! -f .review-report/install.sh ]; then echo "The review starts once the default branch has it."; exit 0; fi
    - tool=$(mktemp -d)
    - bash .review-report/install.sh "$tool"
    - export PATH="$tool/bin:$PATH"

review-judge:
  extends: .review-report-ci
  environment: { name: review-report/record, action: access }
  resource_group: review-report-$CI_MERGE_REQUEST_IID
  script:
    - review-report ci
  artifacts:
    reports: { dotenv: review-report.env }

review-ask:
  extends: .review-report-ci
  needs: [review-judge]
  environment: { name: review-report/review, action: access }
  script:
    - if [ -z "${REVIEW_REPORT_TICKET:-}" ]; then exit 0; fi
    - {{installAgent}}
    - review-report ci --review review-report.answer
  artifacts:
    paths: [review-report.answer]
    expire_in: 1 day

review-record:
  extends: .review-report-ci
  needs: [review-judge, review-ask]
  environment: { name: review-report/record, action: access }
  resource_group: review-report-$CI_MERGE_REQUEST_IID
  script:
    - if [ -z "${REVIEW_REPORT_TICKET:-}" ]; then exit 0; fi
    - review-report ci --record review-report.answer

review-prove:
  extends: .review-report-ci
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: { name: review-report/record, action: access }
  script:
    - review-report ci
