<?xml version="1.0" encoding="UTF-8"?>
<!-- Assay under JUBE: ASSAY_BIN=$PWD/build/bin jube run contrib/jube.xml -r -o runs
     ASSAY_CASE chooses the case. Edit ranks and launcher for your site. -->
<jube>
  <benchmark name="assay" outpath="jube-runs">
    <parameterset name="runs">
      <parameter name="app" mode="shell">"$ASSAY_BIN/assay" list | awk '{print $1}' | paste -s -d, -</parameter>
      <parameter name="case" mode="shell">echo "${ASSAY_CASE:-small}" | tr -d '\n'</parameter>
      <parameter name="ranks" type="int">1</parameter>
      <parameter name="launcher">mpirun -n $ranks --bind-to none</parameter>
    </parameterset>

    <step name="run">
      <use>runs</use>
      <do>$launcher "$ASSAY_BIN/assay-$app" $case --json --output result.h5</do>
    </step>

    <patternset name="summary">
      <pattern name="verified">"verified": (true|false)</pattern>
      <pattern name="seconds" type="float" unit="s">"seconds": \{\s+"median": $jube_pat_fp</pattern>
    </patternset>

    <analyser name="read">
      <use>summary</use>
      <analyse step="run"><file>stdout</file></analyse>
    </analyser>

    <result>
      <use>read</use>
      <table name="results" style="pretty" sort="app">
        <column>app</column>
        <column>case</column>
        <column>ranks</column>
        <column>verified</column>
        <column format=".4g">seconds</column>
      </table>
    </result>
  </benchmark>
</jube>
