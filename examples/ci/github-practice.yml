# .github/workflows/practice.yml in a student's repository. The student can read the exercise and
# change this file, so it is for practice and not for marks that count.
name: Practice

on: push

permissions:
  contents: read

jobs:
  mark:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: grade
        uses: your-organisation/grader@main
        with:
          exercises: exercises
          fail-under: 100

      - if: always() && steps.grade.outputs.results
        uses: actions/upload-artifact@v4
        with:
          name: feedback
          path: ${{ steps.grade.outputs.results }}/feedback
