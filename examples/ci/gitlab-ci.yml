# .gitlab-ci.yml in the staff's private project, which holds exercises/, roster.csv and
# repositories.txt (one GROUP/NAME on each line). GRADER_SECRET is a masked CI/CD variable.
mark:
  image: python:3.12
  when: manual
  variables:
    GRADER_SOURCE: git+$CI_SERVER_URL/your-group/grader.git
    FEEDBACK: hints
  before_script:
    - python -I -m pip install --quiet "$GRADER_SOURCE"
  script:
    - |
      server="$CI_SERVER_PROTOCOL://gitlab-ci-token:$CI_JOB_TOKEN@$CI_SERVER_FQDN"
      tr -d '\r' < repositories.txt | grep . | while read -r repository; do
        git clone --quiet --depth 1 "$server/$repository.git" "submissions/${repository##*/}"
      done
    - python -I -m grader grade exercises submissions --roster roster.csv --feedback "$FEEDBACK" --require-isolation
  artifacts:
    when: always
    paths: [results]
    exclude: [results/.grader/**/*]
    reports:
      junit: results/junit.xml
