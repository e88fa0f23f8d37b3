<?xml version="1.0" encoding="UTF-8"?>
<?xml-model href="http://docbook.org/xml/5.0/rng/docbook.rng" schematypens="http://relaxng.org/ns/structure/1.0"?>
<article xmlns="http://docbook.org/ns/docbook"
         xmlns:xlink="http://www.w3.org/1999/xlink"
         version="5.0" xml:id="release-notes" xml:lang="en">
  <info>
    <title>Tidewatch 3.2 release notes</title>
    <pubdate>2026-03-09</pubdate>
  </info>
  <section xml:id="new">
    <title>What is new</title>
    <itemizedlist xml:id="features">
      <listitem>
        <para>Forecasts now reach <emphasis>14 days</emphasis> ahead.</para>
      </listitem>
      <listitem>
        <para><command>tidewatch export</command> writes CSV as well as JSON.</para>
      </listitem>
    </itemizedlist>
  </section>
  <!-- Support asked for the upgrade steps to stay on the first page. -->
  <section xml:id="upgrading">
    <title>Upgrading</title>
    <para>Stop the service and copy <filename>stations.db</filename> to a safe
      place. Then run:</para>
    <programlisting language="sh"><![CDATA[tidewatch migrate --to 3.2 && tidewatch check > check.log]]></programlisting>
    <warning xml:id="one-way">
      <para>Version 3.1 cannot open a database that has been migrated.</para>
    </warning>
  </section>
  <section xml:id="known-problems">
    <title>Known problems</title>
    <para>Heights below &#x2212;2&#xA0;m are cut off in the chart. The export, described in
      <xref linkend="new"/>, has the right figures. Report other problems on the
      <link xlink:href="https://example.org/tidewatch/support">support page</link>.</para>
  </section>
</article>
