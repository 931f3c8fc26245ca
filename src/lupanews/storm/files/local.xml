<!-- Shows a person Storm's errors and what the components say, and none of its running commentary. -->
<Configuration>
  <Appenders>
    <Console name="out" target="SYSTEM_ERR">
      <PatternLayout pattern="%d{yyyy-MM-dd HH:mm:ss} %p %m%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.storm.spout.ShellSpout" level="warn"/>
    <Logger name="org.apache.storm.task.ShellBolt" level="warn"/>
    <Logger name="org.apache.storm.flux.wrappers" level="warn"/>
    <Root level="error"><AppenderRef ref="out"/></Root>
  </Loggers>
</Configuration>
