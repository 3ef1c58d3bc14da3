# .github/workflows/mark.yml in the staff's private repository, which holds exercises/, roster.csv
# and repositories.txt (one OWNER/NAME on each line).
name: Mark the class

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  mark:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Fetch the students' repositories
        env:
          GH_TOKEN: ${{ secrets.STUDENT_REPOSITORIES_TOKEN }}
        run: |
          tr -d '\r' < repositories.txt | grep . | while read -r repository; do
            gh repo clone "$repository" "submissions/${repository##*/}" -- --depth 1
          done

      - id: grade
        uses: your-organisation/grader@main
        with:
          exercises: exercises
          submissions: submissions
          roster: roster.csv
          secret: ${{ secrets.GRADER_SECRET }}

      - if: always() && steps.grade.outputs.results
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: ${{ steps.grade.outputs.results }}
